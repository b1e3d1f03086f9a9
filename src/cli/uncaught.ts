// What the command does with an error that nothing caught. Node reports a rejection that nothing handled here too.
let handle: (error: unknown) => void;

export function onUncaught(handler: (error: unknown) => void): void {
  if (!handle) process.on('uncaughtException', (error) => handle(error));
  handle = handler;
}
