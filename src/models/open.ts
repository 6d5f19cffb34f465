import type { User } from '../config/user.ts';
import { PlankError } from '../errors.ts';
import type { Model, ModelOptions } from './types.ts';

/** Opens the model that the options name. Each engine is loaded only when it is used. */
export async function openModel(options: ModelOptions, _user: User): Promise<Model> {
  throw new PlankError('failed', `This build has no ${options.provider} engine.`);
}
