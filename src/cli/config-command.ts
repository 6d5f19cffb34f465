import { levelValues } from '../config/plan-config.ts';
import { configureNewPlans, configurePlan, parseChange } from '../engine/settings.ts';
import { PlankError } from '../errors.ts';
import { safeLine } from '../ui/text.ts';
import { type Declaration, PlankCommand } from './command.ts';

/** A command that changes the plan's configuration, or after the word `default`, that of new plans. */
export abstract class ConfigCommand<T extends Declaration> extends PlankCommand<T> {
  /** The arguments after any `default`, of which there must be `count`. */
  protected operands(count: number): { forNewPlans: boolean; operands: string[] } {
    const forNewPlans = this.words[0] === 'default';
    const operands = this.words.slice(Number(forNewPlans));
    if (operands.length === count) return { forNewPlans, operands };
    const problem =
      operands.length < count
        ? 'An argument is missing.'
        : 'There are too many arguments. Quote a value that has spaces.';
    throw new PlankError('usage', problem, { next: `Use it as: plank ${this.declared.usage}` });
  }

  protected async configure(forNewPlans: boolean, key: string, text: string | undefined): Promise<void> {
    const change = parseChange(key, text);
    const { plan, config } = forNewPlans
      ? configureNewPlans(this, change)
      : await configurePlan(await this.project(), change);
    const value = safeLine(String(config[change.key] ?? 'unset'));
    const level = change.key in levelValues('full') ? ` (auto-mode is ${config['auto-mode']})` : '';
    this.report(
      { plan, config },
      () => `${key} is ${value} for ${plan === null ? 'new plans' : `the plan ${plan}`}${level}.`,
    );
  }
}
