// A tool of your own, on Open-Meteo's API, which needs no key:
//   node examples/weather.js
import { connect } from 'dogged/client';
import { createWorker, defineTool, RetryableToolError, ToolError } from 'dogged/worker';
import { z } from 'zod';

const { GEOCODING_URL = 'https://geocoding-api.open-meteo.com', FORECAST_URL = 'https://api.open-meteo.com' } =
  process.env;

/** @type {(url: string, query: Record<string, string>, signal: AbortSignal) => Promise<any>} */
const get = async (url, query, signal) => {
  const response = await fetch(`${url}?${new URLSearchParams(query)}`, { signal });
  if (response.ok) return response.json();
  const Failure = response.status === 429 || response.status >= 500 ? RetryableToolError : ToolError;
  throw new Failure(`Open-Meteo answered ${response.status}.`);
};

const getWeather = defineTool({
  name: 'get_weather',
  description: 'Gives the current temperature and wind in a city.',
  schema: z.object({ city: z.string().describe('The name alone, as in "Lisbon"') }),
  timeoutMs: 10_000,
  async run({ city }, { signal }) {
    const { results } = await get(`${GEOCODING_URL}/v1/search`, { name: city, count: '1' }, signal);
    if (!results?.length) throw new ToolError(`There is no place named "${city}".`);
    const [{ name, country, latitude, longitude }] = results;
    const query = { latitude, longitude, current: 'temperature_2m,wind_speed_10m' };
    const { current } = await get(`${FORECAST_URL}/v1/forecast`, query, signal);
    return `${name}, ${country}: ${current.temperature_2m} °C, wind ${current.wind_speed_10m} km/h`;
  },
});

const worker = await createWorker({ tools: [getWeather] });
const dogged = await connect();
await worker.runUntil(async () => {
  const run = await dogged.start('What is the weather in Tokyo, and what is (18 * 7) + 12?');
  for await (const event of run) {
    if (event.type === 'observation') console.error(event.call.id, event.call.tool, event.call.args);
    if (event.type === 'end') console.log(event.result.answer);
  }
});
await dogged.close();
