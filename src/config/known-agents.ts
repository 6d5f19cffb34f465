/** What Plank knows of an agent that is not its own. `agents.json` has the same keys, and the reference shows these comments. */
export interface OutsideAgent {
  /** Its name on the `PATH`, or its path. The default is the agent's name. */
  program: string;
  /** The arguments that make it do one task unattended. `{prompt}` is the task, of up to 100 kB. Without it, the task is standard input. */
  promptArgs?: string[];
  /** The flag that chooses a model. The default is `--model`. */
  modelFlag: string;
  /** The hosts that it may reach, written as for `--allow-host`. */
  hosts: string[];
  /** Variables that it gets although they look like secrets. */
  passEnv: string[];
  /** Variables that may hold the address of its provider. */
  addressEnv: string[];
  /** An object of variables to set for it. */
  setEnv: Record<string, string>;
  /** Its own files and folders, which other commands cannot see. Each starts with `~/`, `/` or `${VARIABLE:-~/default}`. */
  paths: string[];
  /** The JSON files whose renewed tokens are copied back to the real home. */
  logins: string[];
  /** The files that may name a provider's address (`base_url`, `api_base`) or a key's variable (`env_key`, `apiKey`). */
  settings: string[];
  /** Files that it leaves in a project and that should not become pending, in gitignore's syntax. */
  ignore: string[];
  /** The files of a project that can make it run code, in gitignore's syntax. */
  projectSettings: string[];
  /** The arguments that turn off a sandbox that it has by default, and that cannot start inside Plank's. */
  noSandboxArgs?: string[];
  /** What to do when its own sandbox does not start inside Plank's. */
  sandboxAdvice?: string;
}

/** The variables that make a known agent use a cloud in place of its maker's own service. */
export const CLOUD_SWITCHES: Record<string, Record<string, 'bedrock' | 'vertex'>> = {
  claude: { CLAUDE_CODE_USE_BEDROCK: 'bedrock', CLAUDE_CODE_USE_VERTEX: 'vertex' },
  gemini: { GOOGLE_GENAI_USE_VERTEXAI: 'vertex' },
};

const words = (text: string): string[] => text.trim().split(/\s+/);
const orElse = (variable: string, usual: string): string => `\${${variable}:-${usual}}`;

/** For the agents that work with any provider. */
const PROVIDERS = {
  hosts: words(`api.anthropic.com api.openai.com generativelanguage.googleapis.com openrouter.ai api.deepseek.com
    api.groq.com api.mistral.ai api.x.ai`),
  passEnv: words(`ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY OPENROUTER_API_KEY DEEPSEEK_API_KEY GROQ_API_KEY
    MISTRAL_API_KEY XAI_API_KEY`),
};
/** Where subscriptions are used and renewed. */
const CHATGPT = ['chatgpt.com', 'auth.openai.com'];
const CLAUDE = ['claude.ai', 'platform.claude.com'];

const CLAUDE_HOME = orElse('CLAUDE_CONFIG_DIR', '~/.claude');
const CODEX_HOME = orElse('CODEX_HOME', '~/.codex');
const PI_HOME = orElse('PI_CODING_AGENT_DIR', '~/.pi/agent');
const OPENCODE_CONFIG = `${orElse('XDG_CONFIG_HOME', '~/.config')}/opencode`;
const OPENCODE_DATA = `${orElse('XDG_DATA_HOME', '~/.local/share')}/opencode`;

export const KNOWN_AGENTS: Record<string, Partial<OutsideAgent>> = {
  claude: {
    promptArgs: ['--print', '--dangerously-skip-permissions', '--settings', '{"sandbox":{"enabled":false}}'],
    hosts: ['api.anthropic.com', ...CLAUDE],
    passEnv: words('ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN'),
    addressEnv: words('ANTHROPIC_BASE_URL ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_VERTEX_BASE_URL'),
    // Without the first, it will not skip its questions for root.
    setEnv: { IS_SANDBOX: '1', DISABLE_AUTOUPDATER: '1' },
    paths: [CLAUDE_HOME, '~/.claude.json', '~/.claude.json.backup'],
    logins: [`${CLAUDE_HOME}/.credentials.json`],
    settings: [`${CLAUDE_HOME}/settings.json`],
    projectSettings: ['.claude', '.mcp.json'],
    sandboxAdvice: 'Turn it off with /sandbox.',
  },
  codex: {
    promptArgs: words('exec --sandbox danger-full-access -c approval_policy=never --skip-git-repo-check -'),
    hosts: ['api.openai.com', ...CHATGPT],
    passEnv: words('OPENAI_API_KEY CODEX_API_KEY'),
    addressEnv: ['OPENAI_BASE_URL'],
    paths: [CODEX_HOME],
    logins: [`${CODEX_HOME}/auth.json`],
    settings: [`${CODEX_HOME}/config.toml`],
    projectSettings: ['.codex', '.agents'],
    noSandboxArgs: ['-c', 'sandbox_mode=danger-full-access'],
    sandboxAdvice: 'Its commands fail under any --sandbox but danger-full-access.',
  },
  gemini: {
    promptArgs: ['--approval-mode', 'yolo', '--skip-trust'],
    hosts: words(
      'generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com www.googleapis.com',
    ),
    passEnv: words('GEMINI_API_KEY GOOGLE_API_KEY'),
    addressEnv: words('GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL'),
    // Its sandbox is a container, and no container can be started from Plank's.
    setEnv: { GEMINI_SANDBOX: 'false' },
    paths: ['~/.gemini'],
    logins: ['~/.gemini/oauth_creds.json'],
    settings: ['~/.gemini/.env'],
    projectSettings: ['.gemini'],
    sandboxAdvice: 'Run it without --sandbox.',
  },
  aider: {
    promptArgs:
      words(`--yes-always --no-pretty --no-detect-urls --no-show-release-notes --no-auto-commits --no-dirty-commits
      --message-file /dev/stdin`),
    ...PROVIDERS,
    passEnv: [...PROVIDERS.passEnv, 'AIDER_OPENAI_API_KEY', 'AIDER_ANTHROPIC_API_KEY'],
    addressEnv: words('OPENAI_API_BASE OPENAI_BASE_URL AIDER_OPENAI_API_BASE ANTHROPIC_API_BASE OLLAMA_API_BASE'),
    setEnv: { AIDER_GITIGNORE: 'false', AIDER_CHECK_UPDATE: 'false' },
    paths: ['~/.aider', '~/.aider.conf.yml'],
    settings: ['~/.aider.conf.yml'],
    ignore: ['.aider.tags.cache.v*', '.aider.chat.history.md', '.aider.input.history'],
    projectSettings: ['.aider.conf.yml'],
  },
  opencode: {
    promptArgs: ['run', '--auto'],
    hosts: [...PROVIDERS.hosts, ...CHATGPT, 'opencode.ai', 'models.opencode.ai', 'models.dev'],
    passEnv: [...PROVIDERS.passEnv, 'GOOGLE_GENERATIVE_AI_API_KEY', 'OPENCODE_API_KEY'],
    paths: [OPENCODE_CONFIG, OPENCODE_DATA, `${orElse('XDG_STATE_HOME', '~/.local/state')}/opencode`],
    logins: [`${OPENCODE_DATA}/auth.json`],
    settings: [`${OPENCODE_CONFIG}/opencode.json`, `${OPENCODE_CONFIG}/opencode.jsonc`],
    projectSettings: ['.opencode', 'opencode.json', 'opencode.jsonc'],
  },
  pi: {
    promptArgs: ['--print'],
    hosts: [...PROVIDERS.hosts, ...CHATGPT, ...CLAUDE],
    passEnv: PROVIDERS.passEnv,
    setEnv: { PI_SKIP_VERSION_CHECK: '1' },
    paths: ['~/.pi', PI_HOME],
    logins: [`${PI_HOME}/auth.json`],
    settings: [`${PI_HOME}/models.json`],
    projectSettings: ['.pi'],
  },
};
