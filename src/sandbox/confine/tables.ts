// The usual places of the system and of tools. Each table gives a directory, as `expandPath` takes it, and names in it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expandPath } from '../../config/outside-agents.ts';

type Table = Record<string, string>;

const CONFIG = `\${XDG_CONFIG_HOME:-~/.config}`;
const DATA = `\${XDG_DATA_HOME:-~/.local/share}`;
const CACHE = `\${XDG_CACHE_HOME:-~/.cache}`;
const CARGO = `\${CARGO_HOME:-~/.cargo}`;
const GO = `\${GOPATH:-~/go}`;
const GRADLE = `\${GRADLE_USER_HOME:-~/.gradle}`;

/** The system's programs, libraries and settings, on Linux and on macOS. The data of its services is left out. */
export const SYSTEM: Table = {
  '/': 'usr bin sbin lib lib32 lib64 libx32 etc etc/resolv.conf sys nix gnu snap Library Applications',
  '/run': 'current-system wrappers opengl-driver',
  '/var/lib': 'alternatives apt ca-certificates dpkg gems ghc pacman rpm snapd/snap sss/mc texmf',
  '/var': 'cache/fontconfig select db/dyld db/timezone db/xcode_select_link',
  '/System': 'Library Applications Cryptexes Volumes/Preboot',
};

/** The keys and passwords in those directories, which root could read. */
export const SYSTEM_SECRETS: Table = {
  '/etc': `shadow shadow- gshadow gshadow- ssh ssl/private pki/tls/private krb5.keytab apt/auth.conf apt/auth.conf.d
    letsencrypt kubernetes rancher wireguard NetworkManager/system-connections mysql/debian.cnf`,
};

const CACHES = `pip uv pypoetry pre-commit node-gyp node/corepack pnpm yarn Yarn deno ms-playwright puppeteer Cypress prisma
  go-build coursier Coursier composer bazelisk huggingface/hub`;

/** Toolchains and package caches. */
export const TOOLS: Table = {
  '/': 'opt home/linuxbrew',
  '~': `.nvm .fnm .volta .nodenv .bun/bin .bun/install .deno/bin .npm/_cacache .npm/_npx .pnpm-store .yarn/berry
    .pyenv .virtualenvs .local/lib .local/pipx .conda/envs .conda/pkgs .pixi/envs miniconda3 anaconda3 miniforge3
    .rustup .goenv sdk .sdkman/candidates .jdks .jenv .m2/repository .m2/wrapper .ivy2/cache .sbt/boot .konan
    .rbenv .rvm .gem/ruby .dotnet .nuget/packages .ghcup .cabal/packages .cabal/store .stack/programs .opam .elan
    .hex/packages .mix .pub-cache/hosted .julia/packages .julia/artifacts .julia/juliaup .swiftly flutter development/flutter
    .asdf .local/state/mise .nix-profile .agents/skills Android/Sdk Library/Android/sdk Library/pnpm Library/Python`,
  [DATA]: 'fnm mise pnpm pipx uv/python uv/tools virtualenvs hatch/env gem/ruby fonts',
  [CACHE]: CACHES,
  '~/Library/Caches': CACHES,
  [CARGO]: 'bin registry git',
  [GRADLE]: 'caches wrapper jdks',
  [GO]: 'bin pkg',
};

/** Variables that name a toolchain, a cache or libraries. Each may hold several paths, as `PATH` does. */
export const TOOL_VARIABLES =
  words(`NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME NODE_PATH PLAYWRIGHT_BROWSERS_PATH
  PYENV_ROOT PYTHONPATH PYTHONHOME PIP_CACHE_DIR PIP_FIND_LINKS PIP_CONSTRAINT UV_CACHE_DIR UV_PYTHON_INSTALL_DIR
  RUSTUP_HOME GOROOT GOMODCACHE GOCACHE JAVA_HOME MAVEN_HOME GRADLE_HOME CLASSPATH ANDROID_HOME ANDROID_SDK_ROOT
  RBENV_ROOT GEM_HOME GEM_PATH DOTNET_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PERL5LIB R_LIBS_USER VCPKG_ROOT FLUTTER_ROOT
  LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH npm_config_cache npm_config_store_dir`);

/** Tools' settings, which commands get as copies with no secrets. */
export const SETTINGS: Table = {
  '~': `.gitconfig .npmrc .yarnrc .yarnrc.yml .bunfig.toml .nvmrc .node-version .python-version .tool-versions .pip/pip.conf
    .condarc .m2/settings.xml .m2/toolchains.xml .bundle/config .gemrc .editorconfig Library/Preferences/pnpm/rc`,
  [CONFIG]: `git/config git/ignore git/attributes jj/config.toml pnpm/rc pnpm/config.yaml pip/pip.conf uv/uv.toml
    pypoetry/config.toml go/env mise/config.toml`,
  '~/Library/Application Support': 'pip/pip.conf pypoetry/config.toml go/env',
  [CARGO]: 'config config.toml',
  [GRADLE]: 'gradle.properties init.gradle init.gradle.kts init.d',
  '/etc': 'gitconfig npmrc pip.conf uv/uv.toml environment',
};

export const SETTINGS_VARIABLES = words(`GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM NPM_CONFIG_USERCONFIG npm_config_userconfig
  PIP_CONFIG_FILE UV_CONFIG_FILE CONDARC GOENV`);

/** What shells and editors start from. These often hold keys, so only the user's own commands see them. */
export const START_UP: Table = {
  '~': `.profile .bashrc .bash_profile .bash_aliases .inputrc .zshenv .zprofile .zshrc .zsh .oh-my-zsh .p10k.zsh .fzf
    .vimrc .vim .nanorc .terminfo`,
  [CONFIG]: 'fish zsh nvim helix starship.toml',
  [CARGO]: 'env',
};

/** Where programs keep keys, passwords and what was typed. These stay closed inside a directory that is readable. */
export const KEY_STORES: Table = {
  '~': `.ssh .gnupg .aws .azure .kube .docker .oci .password-store .pki .netrc .pgpass .my.cnf .pypirc .vault-token
    .git-credentials .config/git/credentials .config/gh .config/glab-cli .config/hub .config/gcloud .config/op
    .config/rclone .config/sops .config/doctl .config/github-copilot .config/containers/auth.json .terraform.d
    .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings-security.xml .local/share/uv/credentials
    .cache/huggingface/token .cache/huggingface/stored_tokens .huggingface .claude .claude.json .codex .gemini .pi
    .aider.conf.yml .env .Xauthority .bash_history .zsh_history .local/share/fish/fish_history .local/share/keyrings
    .dotnet/corefx .mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware
    Library/Keychains Library/Cookies`,
};

/** Directories that hold the files of many programs, and so are never shown for the sake of one. */
export const SHARED: Table = {
  '/': 'tmp var var/tmp run mnt media srv proc dev',
  '~': '.local .local/share .local/state .config .cache Library Desktop Documents Downloads',
};

/** A table's paths, whether or not they exist. */
export function pathsOf(table: Table): string[] {
  return Object.entries(table).flatMap(([directory, names]) => {
    const base = expandPath(directory);
    // These are hundreds of paths, and `join` would take milliseconds over them.
    const prefix = join(base, '/');
    return existsSync(base) ? words(names).map((name) => prefix + name) : [];
  });
}

function words(text: string): string[] {
  return text.trim().split(/\s+/);
}
