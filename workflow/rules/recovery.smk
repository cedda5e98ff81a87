# A FRAP curve's half-time and mobile fraction.


rule recovery_curves:
    """Fits and profiles one curve."""
    input:
        plan=plan_of("recovery"),
        earlier=datasets_before("recovery"),
    output:
        temp("results/{study}/shards/recovery/recovery_curves-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/recovery/recovery_curves-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("recovery")
    resources:
        **resources_of("recovery"),
    shell:
        job("tasks {output:q}")


rule recovery:
    input:
        results_of("recovery"),
    localrule: True
