# The Fisher matrix at the estimate.


rule fisher_matrix:
    """One curve's matrix and ranks."""
    input:
        plan=plan_of("fisher"),
        earlier=datasets_before("fisher"),
    output:
        temp("results/{study}/shards/fisher/fisher_matrix-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/fisher/fisher_matrix-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("fisher")
    resources:
        **resources_of("fisher"),
    shell:
        job("tasks {output:q}")


rule fisher:
    input:
        results_of("fisher"),
    localrule: True
