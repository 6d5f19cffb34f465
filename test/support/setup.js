// Code that is tested in process must not pick up the developer's own permission rules.
process.env.CLAUDE_CONFIG_DIR = '/dev/null';
