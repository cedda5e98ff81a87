# Variants of the model on the same data.


rule compare_fits:
    """Fits every variant to one curve."""
    input:
        plan=plan_of("compare"),
        earlier=datasets_before("compare"),
    output:
        temp("results/{study}/shards/compare/compare_fits-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/compare/compare_fits-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("compare")
    resources:
        **resources_of("compare"),
    shell:
        job("tasks {output:q}")


rule compare:
    input:
        results_of("compare"),
    localrule: True
