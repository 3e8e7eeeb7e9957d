- id: sandbox-policy
  config: {mode: workspace-write}
