# The best fit.


rule fit_starts:
    """Fits from one of the sweep's best points."""
    input:
        plan=plan_of("fit"),
        earlier=datasets_before("fit"),
    output:
        temp("results/{study}/shards/fit/fit_starts-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/fit/fit_starts-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("fit")
    resources:
        **resources_of("fit"),
    shell:
        job("tasks {output:q}")


rule fit_searches:
    """Runs one of the independent searches, unless the starts agree."""
    input:
        plan=plan_of("fit"),
        starts=ancient("results/{study}/steps/fit/fit_starts.nc"),
    output:
        temp("results/{study}/shards/fit/fit_searches-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/fit/fit_searches-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("fit")
    resources:
        **resources_of("fit"),
    shell:
        job("tasks {output:q}")


rule fit_further:
    """Takes one search to the end of its budget, unless the searches agree."""
    input:
        plan=plan_of("fit"),
        searches=ancient("results/{study}/steps/fit/fit_searches.nc"),
    output:
        temp("results/{study}/shards/fit/fit_further-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/fit/fit_further-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("fit")
    resources:
        **resources_of("fit"),
    shell:
        job("tasks {output:q}")


rule fit_best:
    """Concludes a curve's estimate from its fits."""
    input:
        plan=plan_of("fit"),
        searches=ancient("results/{study}/steps/fit/fit_further.nc"),
    output:
        temp("results/{study}/shards/fit/fit_best-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/fit/fit_best-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("fit")
    resources:
        **resources_of("fit"),
    shell:
        job("tasks {output:q}")


rule fit:
    input:
        results_of("fit"),
    localrule: True
