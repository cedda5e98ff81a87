# The parameter sweep, which finds where fits should start.


rule sweep_blocks:
    """Scores one block of points."""
    input:
        plan=plan_of("sweep"),
        earlier=datasets_before("sweep"),
    output:
        temp("results/{study}/shards/sweep/sweep_blocks-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/sweep/sweep_blocks-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("sweep")
    resources:
        **resources_of("sweep"),
    shell:
        job("tasks {output:q}")


rule sweep:
    input:
        results_of("sweep"),
    localrule: True
