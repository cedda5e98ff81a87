# A gather sets the shards of a step's jobs into one xarray dataset.


rule gather_step:
    """A dataset that the stage's next step reads."""
    input:
        unpack(gathered),
    output:
        "results/{study}/steps/{stage}/{step}.nc",
    log:
        "results/{study}/logs/{stage}/gather_{step}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("gather {wildcards.stage} {wildcards.step}")


rule gather_stage:
    """The stage's own dataset, from its last step."""
    input:
        unpack(gathered),
    output:
        "results/{study}/{stage}.nc",
    log:
        "results/{study}/logs/{stage}/gather.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("gather {wildcards.stage}")
