# A quick form of `design`, for "What to do next".


rule advice_experiments:
    """Weighs a few experiments for a typical curve."""
    input:
        plan=plan_of("advice"),
        earlier=datasets_before("advice"),
    output:
        temp("results/{study}/shards/advice/advice_experiments-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/advice/advice_experiments-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("advice")
    resources:
        **resources_of("advice"),
    shell:
        job("tasks {output:q}")


rule advice:
    input:
        results_of("advice"),
    localrule: True
