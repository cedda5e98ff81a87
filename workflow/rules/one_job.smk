# Starting a job can take longer than a step does. So `identiflow run` on one machine, and
# `points_per_job: auto` on a cluster, give a study to one job, which runs the same tasks and gathers
# and leaves the same files. It spends its threads on processes of its own, and not on BLAS.
ONE_THREAD = "".join(f"{name}={value} " for name, value in warm.ONE_THREAD.items())


rule run_study:
    output:
        touch(run_folder() / "studies" / "{study}" / "finished"),
    log:
        "results/{study}/logs/run.log",
    conda:
        ENVIRONMENT
    threads: lambda wildcards: scheduled().studies[wildcards.study].workers
    resources:
        **resources_of("prepare"),
    shell:
        ONE_THREAD + job("study {threads}")
