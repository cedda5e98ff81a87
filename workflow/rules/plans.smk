# A stage's plan is named by its key. So a new key redoes the stage, and all that follows it.


rule plan:
    """Moves the results that a stage's new plan outdates to previous/, and writes the plan."""
    input:
        plans_before,
    output:
        "results/{study}/plan/{stage}-{key}.json",
    log:
        "results/{study}/logs/{stage}-{key}.log",
    wildcard_constraints:
        stage="|".join(STAGES[1:]),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("plan {wildcards.stage}")
