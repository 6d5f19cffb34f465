// Finds the symbols in each batch of files that its parent sends, so that a large project's first map uses every core.
import { type Source, symbolsInAll } from './symbols.ts';

process.on('message', async (sources: Source[]) => process.send?.(await symbolsInAll(sources), () => {}));
