#!/usr/bin/env node
require('./load.cjs').load('main.cjs').main(process.argv.slice(2));
