/** What the front ends must know about a command, besides its arguments and flags. */
export interface Traits {
  /** It can begin a piece of work, so it creates the worktree that `--worktree` names, and may ask for a first model. */
  startsWork?: boolean;
  /** An outside agent may do its turn. */
  takesAgent?: boolean;
  /** It has more to do after a turn, so its process is never killed to stop one. */
  outlastsTurn?: boolean;
  /** It does not name the settings in effect as it starts. */
  quietSettings?: boolean;
  /** It makes another plan, or another branch, current. */
  movesTo?: 'plan' | 'branch';
  /** It only looks, or is meant for a running turn, so a session runs it without waiting for that turn. */
  runsBeside?: boolean;
  /** It shows a turn that it does not run itself. */
  followsTurn?: boolean;
  /** Its turn is not a part of the session, so it runs no `SessionStart` hooks. */
  aside?: boolean;
  printsPatch?: boolean;
  /** The names that the REPL offers for its arguments. Without this, it offers files. */
  completes?: 'plan' | 'branch' | 'checkpoint' | 'turn';
  /** A skill of the same name replaces it as a slash command. */
  yieldsToSkill?: boolean;
  notInRepl?: boolean;
  /** Why it cannot be run by remote control: always, or only when it is given no arguments. */
  needsTerminal?: { why: string; onlyBare?: boolean };
  /** Editors offer it as a slash command, with these of its flags. */
  inEditor?: readonly string[];
}
