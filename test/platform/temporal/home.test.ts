import { mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { doggedHome, privateTaskQueue } from '../../../src/platform/home.js';
import { scratchFolders } from './scratch.js';

const scratch = scratchFolders();

test('the home is absolute however it is given', () => {
  expect(doggedHome({ DOGGED_HOME: 'data' })).toBe(resolve('data'));
  expect(doggedHome({ DOGGED_HOME: '~/data' })).toBe(join(homedir(), 'data'));
  expect(doggedHome({ DOGGED_HOME: '~data' })).toBe(resolve('~data'));
  expect(doggedHome({ DOGGED_HOME: '' })).toBe(doggedHome({}));
  expect(isAbsolute(doggedHome({}))).toBe(true);
});

test('a task queue is readable, and private to a root and a home', () => {
  const env = { DOGGED_HOME: scratch() };
  const root = join(scratch(), 'Café $(menu) 2');
  const queue = privateTaskQueue(root, env);
  expect(queue).toMatch(/^dogged-Café-menu-2-[\da-f]{12}$/);
  expect(privateTaskQueue(join(scratch(), 'Café $(menu) 2'), env)).not.toBe(queue);
  expect(privateTaskQueue(root, { DOGGED_HOME: scratch() })).not.toBe(queue);
  expect(privateTaskQueue('/', env)).toMatch(/^dogged-[\da-f]{12}$/);
});

test('a task queue stays the same through links, and once the home is created', () => {
  const real = scratch();
  const link = join(scratch(), 'link');
  symlinkSync(real, link);
  const queue = privateTaskQueue(`${link}/`, { DOGGED_HOME: join(link, 'home') });
  mkdirSync(join(real, 'home'));
  expect(privateTaskQueue(real, { DOGGED_HOME: join(real, 'home') })).toBe(queue);
});
