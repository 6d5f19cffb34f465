import { PlankError } from '../../../errors.ts';
import { type Tool, toolSpec } from '../../agent/tools/tool.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';

const DESCRIPTION = `Edit files. Prefer this to edit and write. The input is a patch:
*** Begin Patch
*** Update File: src/a.py
*** Move to: src/b.py (optional)
@@ a line above the change, such as its function's first line (optional)
 an unchanged line; give about three before and after
-a removed line
+an added line
*** Add File: src/new.py
+each of its lines
*** Delete File: src/old.py
*** End Patch`;

const NOT_A_PROGRAM =
  "apply_patch is not a program here. Make it the first command of its call: apply_patch <<'EOF', the patch, and EOF.";

const applyPatch: Tool = {
  spec: { ...toolSpec('apply_patch', DESCRIPTION, { input: 'string' }), freeform: true },
  effect: 'edits',
  run: () => Promise.reject(new PlankError('failed', 'A patch cannot be applied here.')),
};

/**
 * `apply_patch`, as a tool for the models that know it and as a command for all. A patch becomes calls of the ordinary
 * file tools, so every rule, hook and check for those holds for it too.
 */
export function patchPart({ model }: Turn): TurnPart {
  return {
    tools: model.patches ? [applyPatch] : [],
    async expandCall(call, turn) {
      const mentions = call.name === 'bash' && /apply_?patch/.test(String(call.input.command));
      if (call.tool !== applyPatch && !mentions) return undefined;
      return (await import('./expand.ts')).expandPatch(call, turn);
    },
    async aroundCall({ name }, _, run) {
      const result = await run();
      const isMissing = name === 'bash' && /apply_patch: (command )?not found/.test(result.content);
      return isMissing ? { ...result, content: `${result.content}\n${NOT_A_PROGRAM}` } : result;
    },
  };
}
