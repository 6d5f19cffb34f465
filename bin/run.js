#!/usr/bin/env node
// With nothing left to do, `exit` spares Node taking its heap apart. A library that cleans up at this point still can.
process.once('beforeExit', () => process.listenerCount('beforeExit') === 0 && process.exit());
require('./load.cjs').start('main.cjs').main(process.argv.slice(2));
