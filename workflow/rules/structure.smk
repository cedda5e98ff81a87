# What the equations themselves allow data to determine.


rule structure_algebra:
    """Proves what is identifiable; for FRAP, derives the input-output equation."""
    input:
        plan=plan_of("structure"),
        earlier=datasets_before("structure"),
    output:
        temp("results/{study}/shards/structure/structure_algebra-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/structure/structure_algebra-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("structure")
    resources:
        **resources_of("structure"),
    shell:
        job("tasks {output:q}")


rule structure:
    input:
        results_of("structure"),
    localrule: True
