import { PlankCommand } from '../../cli/command.ts';
import { formatBytes } from '../../config/bytes.ts';
import { collectGarbage, KEPT_DAYS, type StoreSize } from '../../engine/maintenance.ts';
import { plural, table } from '../../ui/text.ts';

export default class Gc extends PlankCommand<typeof Gc> {
  static override summary = `Pack the store, and drop what has been unreachable for ${KEPT_DAYS} days`;
  static override description =
    'It covers every plan of the project, and refuses while a turn is running. It also frees what commands have installed and built, which setup or the next command makes again.';

  async run(): Promise<void> {
    const project = await this.project();
    const { before, after, freed } = await collectGarbage(project);
    const row = (label: string, { bytes, turns, objects }: StoreSize): string[] => [
      label,
      formatBytes(bytes),
      plural(turns, 'turn'),
      plural(objects, 'object'),
    ];
    this.report({ store: project.store.dir, before, after, freed }, () => [
      ...table([row('Before', before), row('After', after)]),
      ...(freed > 0 ? [`Freed ${formatBytes(freed)} of installs, builds and caches.`] : []),
    ]);
  }
}
