# Markov chains.


rule mcmc_chains:
    """Runs one chain."""
    input:
        plan=plan_of("mcmc"),
        earlier=datasets_before("mcmc"),
    output:
        temp("results/{study}/shards/mcmc/mcmc_chains-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/mcmc/mcmc_chains-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("mcmc")
    resources:
        **resources_of("mcmc"),
    shell:
        job("tasks {output:q}")


rule mcmc_posterior:
    """Pools and checks a curve's chains."""
    input:
        plan=plan_of("mcmc"),
        chains=ancient("results/{study}/steps/mcmc/mcmc_chains.nc"),
    output:
        temp("results/{study}/shards/mcmc/mcmc_posterior-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/mcmc/mcmc_posterior-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("mcmc")
    resources:
        **resources_of("mcmc"),
    shell:
        job("tasks {output:q}")


rule mcmc:
    input:
        results_of("mcmc"),
    localrule: True
