// A web service that starts runs and streams their progress. It loads no worker code, so start one beside it:
//   npx dogged worker
//   node examples/service.js
//   curl -N http://127.0.0.1:8080/runs/$(curl -s -d 'What does this project do?' http://127.0.0.1:8080/runs)
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { connect, DoggedError } from 'dogged/client';

const dogged = await connect();
const STATUS = { usage: 400, not_found: 404, wrong_state: 409, unavailable: 503 };

const server = createServer(async (request, response) => {
  const id = request.url?.match(/^\/runs\/([\w-]+)$/)?.[1];
  try {
    if (request.method === 'POST' && request.url === '/runs') {
      const run = await dogged.start({ question: await text(request), maxUsd: 0.5 });
      response.write(run.id);
    } else if (id) {
      // The run goes on if the caller leaves or this service restarts. Asking again tells it from the start.
      const left = new AbortController();
      response.on('close', () => left.abort());
      for await (const event of dogged.get(id).events({ signal: left.signal })) {
        response.write(`${JSON.stringify(event)}\n`);
      }
    } else {
      response.statusCode = 404;
    }
    response.end();
  } catch (error) {
    if (response.headersSent || !(error instanceof DoggedError)) response.destroy();
    else response.writeHead(STATUS[error.code], { 'content-type': 'text/plain' }).end(error.message);
  }
});

server.listen(Number(process.env.PORT ?? 8080), '127.0.0.1', () => console.log(JSON.stringify(server.address())));
