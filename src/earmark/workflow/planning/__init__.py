"""What the rules cannot read straight from the config: functions of a job, which name no rule."""
