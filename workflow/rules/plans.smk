# A stage's plan is named by its key. So a new key redoes the stage, and all that follows it.


def plans_before(wildcards):
    """The earlier plans that are being put in force. For a stage that is forced, also a new file."""
    study, stage = SCHEDULE.studies[wildcards.study], wildcards.get("stage", "prepare")
    if stage not in study.restarted:
        return []
    plan = study.plan.stages[stage]
    earlier = [plan_file(study, one) for one in plan.upstream if one in study.restarted]
    return earlier + ([str(run_folder() / "forced")] if (study.folder / plan.file).exists() else [])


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


rule force:
    output:
        touch(run_folder() / "forced"),
    localrule: True
