# The rivals of a FRAP study's kinetics.


rule rivals_fits:
    """Fits every rival to one curve."""
    input:
        plan=plan_of("rivals"),
        earlier=datasets_before("rivals"),
    output:
        temp("results/{study}/shards/rivals/rivals_fits-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/rivals/rivals_fits-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("rivals")
    resources:
        **resources_of("rivals"),
    shell:
        job("tasks {output:q}")


rule rivals:
    input:
        results_of("rivals"),
    localrule: True
