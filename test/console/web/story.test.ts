import { expect, test } from '@jest/globals';
import { Story } from '../../../src/console/web/run/story.js';

function eventsOf(step) {
  const call = { id: `${step}.1`, tool: 'grep', args: {} };
  const ts = new Date(step * 1000).toISOString();
  return [
    { type: 'step', step: { ts, step, kind: 'step', text: '', calls: [call] }, totals: {} },
    { type: 'observation', call: { ...call, result: { text: `Result ${step}`, isError: false } } },
    { type: 'told', by: 'user', text: 'Again' },
    { type: 'told', by: 'user', text: 'Again' },
  ];
}

function storyOf(...streams) {
  const story = new Story();
  for (const events of streams) events.forEach(story.reader());
  return story;
}

test('a stream that breaks anywhere and starts again at its last step tells the same story', () => {
  const events = [9, 10, 11].flatMap(eventsOf);
  const whole = storyOf(events).entries;
  expect(whole.map(({ step, told }) => [step.calls[0].result.text, told.length])).toEqual([
    ['Result 9', 2],
    ['Result 10', 2],
    ['Result 11', 2],
  ]);
  for (let cut = 1; cut <= events.length; cut++) {
    const before = events.slice(0, cut);
    const again = events.slice(before.findLastIndex(({ type }) => type === 'step'));
    expect(storyOf(before, again).entries).toEqual(whole);
  }
});

test('earlier steps take their place, and leave what is being written alone', () => {
  const story = storyOf([...eventsOf(3), { type: 'writing', text: 'So far' }], [1, 2].flatMap(eventsOf));
  expect(story.entries).toEqual(storyOf([1, 2, 3].flatMap(eventsOf)).entries);
  expect(story.live).toBe('So far');
});
