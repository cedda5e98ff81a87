# Typical values and contrasts.


rule groups_means:
    """Averages and compares one quantity."""
    input:
        plan=plan_of("groups"),
        earlier=datasets_before("groups"),
    output:
        temp("results/{study}/shards/groups/groups_means-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/groups/groups_means-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("groups")
    resources:
        **resources_of("groups"),
    shell:
        job("tasks {output:q}")


rule groups:
    input:
        results_of("groups"),
    localrule: True
