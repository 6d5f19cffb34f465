// The options that the command line takes as flags, and the engine and the library take as fields.

/** The flags that the library offers too: in its `model`, and in the options of a turn. */
export const MODEL_OPTIONS = ['provider', 'base-url', 'api-key', 'ctx', 'max-output', 'think'] as const;
export const TURN_OPTIONS = ['max-steps', 'max-tokens', 'check', 'apply', 'setup'] as const;

type FieldName<Flag> = Flag extends `${infer First}-${infer Rest}` ? `${First}${Capitalize<FieldName<Rest>>}` : Flag;

/** A field has its flag's name in camel case, so `--max-steps` is `maxSteps`. */
export function fieldName<Flag extends string>(flag: Flag): FieldName<Flag> {
  return flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase()) as FieldName<Flag>;
}

export function asFields<Flags, Name extends keyof Flags & string>(
  flags: Flags,
  names: readonly Name[],
): { [Flag in Name as FieldName<Flag>]: Flags[Flag] } {
  return Object.fromEntries(names.map((name) => [fieldName(name), flags[name]])) as never;
}
