# On one machine, starting a job takes longer than most steps do. So `identiflow run` gives each
# study to one job, which runs the same tasks and gathers in its own processes, and leaves the same
# files. It spends its threads on those processes, and not on BLAS.
ONE_THREAD = "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 "


rule run_study:
    output:
        touch(run_folder() / "{study}" / "finished"),
    log:
        "results/{study}/logs/run.log",
    conda:
        ENVIRONMENT
    threads: by_study("prepare", lambda study: study.workers, 1)
    params:
        targets=ONE_JOB_TARGETS,
    shell:
        ONE_THREAD + job("study {threads} {params.targets}")
