// Preloaded into server-everything, which would listen on every interface and has no way to report a free port.
import { Server } from 'node:net';

const { listen } = Server.prototype;
Server.prototype.listen = function (port) {
  return listen.call(this, Number(port), '127.0.0.1', () => process.send(this.address().port));
};
