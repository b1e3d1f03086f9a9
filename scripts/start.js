// Runs the built command for `npm start`, in the folder where that was typed. With no arguments, it is the demo.
process.env.DOGGED_CHECKOUT = process.cwd();
process.chdir(process.env.INIT_CWD ?? '.');
if (process.argv.length === 2) process.argv.push('demo');
await import('../dist/cli/main.js');
