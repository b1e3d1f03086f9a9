/** Reads /metrics, and gives the sum of a metric's series that have a label. */
export async function scrape(url) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
  return (name, label = '') => {
    const series = lines.filter((line) => line.split(/[{ ]/)[0] === name && line.includes(label));
    if (series.length === 0) throw new Error(`No ${name} with ${label} in:\n${lines.join('\n')}`);
    return series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  };
}
