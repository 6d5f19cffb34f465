import type { LlamaGrammarEvaluationState, LlamaModel, Token } from 'node-llama-cpp';
import { describeError, PlankError } from '../../../errors.ts';
import type { Library } from './library.ts';

/** A grammar, and how far into it a reply has come. */
export interface Constraint {
  state: LlamaGrammarEvaluationState;
  /** Moves past a token that was chosen without the grammar, if the grammar allows it. */
  accept(token: Token): boolean;
}

/** The library checks its own guesses with these, but does not export them. They are why its version is pinned. */
interface GrammarBindings {
  canBeNextTokenForGrammarEvaluationState(state: unknown, token: Token): boolean;
  acceptGrammarEvaluationStateToken(state: unknown, token: Token): void;
}

export async function constrain(library: Library, model: LlamaModel, text: string): Promise<Constraint> {
  const grammar = await model.llama.createGrammar({ grammar: text }).catch((cause: unknown) => {
    throw new PlankError('usage', `A schema could not be turned into a grammar: ${describeError(cause)}.`, { cause });
  });
  const state = new library.LlamaGrammarEvaluationState({ model, grammar });
  const native = (state as unknown as { _state: unknown })._state;
  const bindings = (model.llama as unknown as { _bindings: { AddonSampler: GrammarBindings } })._bindings.AddonSampler;
  const accept = (token: Token): boolean => {
    if (!bindings.canBeNextTokenForGrammarEvaluationState(native, token)) return false;
    if (!model.isEogToken(token)) bindings.acceptGrammarEvaluationStateToken(native, token);
    return true;
  };
  return { state, accept };
}
