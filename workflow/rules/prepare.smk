# The study's problems: its model, data and noise.


rule prepare_study:
    """Tries a user's own model out, which may be slow, and so is a job like any other."""
    input:
        plans_before,
    output:
        "results/{study}/plan/prepare-{key}.json",
    log:
        "results/{study}/logs/prepare-{key}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("prepare")
    resources:
        **resources_of("prepare"),
    shell:
        job("plan prepare")


rule prepare:
    input:
        results_of("prepare"),
    localrule: True
