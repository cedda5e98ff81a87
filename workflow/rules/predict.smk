# Intervals for what the model predicts.


rule predict_limits:
    """Finds one band: of a true curve, of its new measurements, or of its features."""
    input:
        plan=plan_of("predict"),
        earlier=datasets_before("predict"),
    output:
        temp("results/{study}/shards/predict/predict_limits-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/predict/predict_limits-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("predict")
    resources:
        **resources_of("predict"),
    shell:
        job("tasks {output:q}")


rule predict_bands:
    """Checks all of a curve's bands against each other's fits."""
    input:
        plan=plan_of("predict"),
        limits=ancient("results/{study}/steps/predict/predict_limits.nc"),
    output:
        temp("results/{study}/shards/predict/predict_bands-{key}/{tasks}.zip"),
    log:
        "results/{study}/logs/predict/predict_bands-{key}/{tasks}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("predict")
    resources:
        **resources_of("predict"),
    shell:
        job("tasks {output:q}")


rule predict:
    input:
        results_of("predict"),
    localrule: True
