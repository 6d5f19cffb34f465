// How the help is divided.

/** The commands on the first screen, in the order in which a newcomer needs them. */
export const EVERYDAY = [
  'tell',
  'chat',
  'status',
  'diff',
  'apply',
  'reject',
  'undo',
  'retry',
  'new',
  'plans',
  'switch',
  'land',
  'config',
];

/** Each topic lists the commands in one folder of `src/commands/`. */
export const TOPICS = [
  { name: 'prompts', folder: 'ask', summary: 'Ask the model, or run another agent' },
  { name: 'changes', folder: 'review', summary: 'Review, try out and apply pending changes' },
  { name: 'history', folder: 'history', summary: 'Read what happened in a plan' },
  { name: 'moves', folder: 'move', summary: 'Go back, fork, and merge the branches of a plan' },
  { name: 'plans', folder: 'plans', summary: 'Start, switch and share plans' },
  { name: 'context', folder: 'context', summary: 'Choose what the model sees' },
  { name: 'jobs', folder: 'jobs', summary: 'Follow and stop turns that run in the background' },
  { name: 'local', folder: 'local', summary: 'Download and serve local models' },
  { name: 'settings', folder: 'settings', summary: 'Configure Plank, MCP servers and editors' },
  { name: 'maintenance', folder: 'more', summary: 'Check, repair and clean up' },
];
