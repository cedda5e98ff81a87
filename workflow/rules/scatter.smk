# The noise that a study's curves choose together.


rule scatter_trials:
    """Fits one curve under each kind of noise."""
    input:
        plan=plan_of("scatter"),
        earlier=datasets_before("scatter"),
    output:
        temp("results/{study}/shards/scatter/scatter_trials-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/scatter/scatter_trials-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("scatter")
    resources:
        **resources_of("scatter"),
    shell:
        job("tasks {output:q}")


rule scatter_choice:
    """Pools the curves' evidence, and makes the study's choice."""
    input:
        plan=plan_of("scatter"),
        trials=ancient("results/{study}/steps/scatter/scatter_trials.nc"),
    output:
        temp("results/{study}/shards/scatter/scatter_choice-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/scatter/scatter_choice-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("scatter")
    resources:
        **resources_of("scatter"),
    shell:
        job("tasks {output:q}")


rule scatter:
    input:
        results_of("scatter"),
    localrule: True
