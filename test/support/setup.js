// Code that is tested in process must not pick up the developer's own setup, nor ask a cloud's metadata server.
Object.assign(process.env, {
  CLAUDE_CONFIG_DIR: '/dev/null',
  PLANK_SESSION: '',
  CODEX_HOME: '/dev/null',
  AWS_EC2_METADATA_DISABLED: 'true',
  METADATA_SERVER_DETECTION: 'none',
});
