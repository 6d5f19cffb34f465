import { hasPendingRules } from '../../../sandbox/sync/rule-files.ts';
import { bash, processTool } from '../../agent/tools/bash.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';
import { hasRunCommands, noteCommand } from '../../plans/scratch.ts';
import { checkOf } from './check.ts';

/** Some servers send a call whole. Starting early would then only have the project looked over twice. */
const WHOLE_CALL_MS = 5;

/**
 * The shell's tools, and one set of files for them and the others. A model that is about to end with its work in a stash
 * is sent back once. Under `auto-debug`, and with no check, so is one that ends on a failed command.
 */
export async function shellPart({ shell, workspace }: Turn): Promise<TurnPart> {
  await shell.showOutput(workspace);
  const hadRules = hasPendingRules(workspace);
  let isAdvised = false;
  let failing: string | undefined;
  let handedBack = 0;
  let timer: NodeJS.Timeout | undefined;
  let starting: Promise<unknown> | undefined;
  let waiting: NodeJS.Timeout | undefined;
  let launching: Promise<unknown> | undefined;
  const started = (): Promise<unknown> => {
    clearTimeout(timer);
    clearTimeout(waiting);
    return Promise.all([launching, starting]);
  };
  return {
    tools: [
      {
        ...bash,
        async run(input, turn) {
          const result = await bash.run(input, turn);
          noteCommand(turn.place);
          failing =
            typeof result !== 'string' && result.failed && !turn.dropsWrites ? String(input.command) : undefined;
          return result;
        },
      },
      processTool,
    ],

    async beforeStep({ request, state, config, model, place, workspace }) {
      if (
        request.mode !== 'tell' ||
        state.planMode ||
        model.actions !== 'native' ||
        request.kind === 'subagent' ||
        !config['can-exec']
      )
        return;
      // In a project whose turns run commands, the sandbox starts while the model thinks.
      waiting ??= setTimeout(() => {
        if (!hasRunCommands(place)) return;
        launching = shell
          .open(workspace.root)
          .then((opened) => opened.launchEarly(workspace))
          .catch(() => {});
      });
    },

    beforeArguments(tool, turn) {
      const { request, state, config } = turn;
      if (tool !== bash.spec.name || !config['can-exec'] || !config['auto-exec']) return;
      // The sandbox starts while the command is being written. If it cannot, the command finds out why.
      clearTimeout(waiting);
      timer ??= setTimeout(() => {
        starting = Promise.resolve(launching)
          .then(() => shell.open(turn.workspace.root, request.mode === 'chat' || Boolean(state.planMode)))
          .then((opened) => opened.prepare(turn.workspace))
          .catch(() => {});
      }, WHOLE_CALL_MS);
    },

    async aroundCall({ tool }, turn, run) {
      await started();
      if (!tool.canDropWrites) await shell.collect(turn.workspace);
      const result = await run();
      if (tool.canDropWrites) await shell.showOutput(turn.workspace);
      if (tool.effect !== 'reads') await shell.update(turn.workspace);
      return result;
    },

    async finish(turn) {
      await started();
      await shell.collect(turn.workspace);
      const advice = await shell.gitAdvice(turn.workspace);
      if (advice && !isAdvised) {
        isAdvised = true;
        return { role: 'user', kind: 'failure', content: advice };
      }
      // Work in a worktree is applied there as soon as it is finished.
      if (advice && turn.workspace !== turn.own.workspace)
        return void turn.stop('A git operation was left unfinished.', 'unfinished');
      if (turn.request.mode !== 'chat' && !turn.state.planMode) await shell.keepUnignored(turn.workspace, hadRules);
      const command = failing;
      failing = undefined;
      if (command === undefined || !turn.config['auto-debug'] || checkOf(turn) !== undefined) return undefined;
      if (handedBack++ < turn.config['auto-debug-tries']) {
        const content = `Your last command, \`${command}\`, failed. Fix the cause and run it again, or say why it should fail.`;
        return { role: 'user', kind: 'failure', content };
      }
      turn.stop("The model's last command still fails.", 'unfinished');
      return undefined;
    },

    async close() {
      await started();
      await shell.close();
    },
  };
}
