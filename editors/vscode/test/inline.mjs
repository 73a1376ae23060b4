import assert from 'node:assert/strict';
import { eventually } from './stage.mjs';
import { flow, replace } from './suite.mjs';

flow('an inline edit marks its range, takes one request, and takes a follow-up', async ({ code, model }) => {
  await model.push({ ...replace('second\n'), hold: true }, { ...replace('2nd\n'), hold: true });
  await code.open('inline.txt', 'one\ntwo\nthree\n');
  await code.press('ArrowDown', 'Shift+ArrowDown', 'Control+i');
  await code.picker.getByText('Agent: Edit inline.txt:2').waitFor();
  await code.keys.type('Make it an ordinal');
  await code.screenshot('inline-prompt');
  await code.press('Enter');
  await eventually(async () => assert.match(await code.editor.locator('.view-line span').evaluateAll((spans) =>
    spans.map((span) => span.ownerDocument.defaultView.getComputedStyle(span, '::after').content).join()), /working: Make it an ordinal/));
  await code.screenshot('inline-running');
  await model.release();
  await code.saved('inline.txt', 'one\nsecond\nthree\n');
  await code.lens('Follow up').waitFor();
  await code.screenshot('inline-done');
  await code.press('Control+Home', 'Control+Shift+Enter', 'z'); // the lines move
  await code.press('Control+End', 'ArrowUp', 'x', 'Control+s'); // and this is not theirs
  await code.saved('inline.txt', 'z\none\nsecond\nxthree\n');
  await code.readAndClick(code.lens('Follow up'));
  await code.answer('Agent: Follow up on inline.txt:3', 'Shorter');
  const firstKeep = await code.lens('Keep').elementHandle();
  await model.release();
  await code.saved('inline.txt', 'z\none\n2nd\nxthree\n');
  await firstKeep.waitForElementState('hidden'); // the editor draws lenses some time after the text
  assert.match((await model.request(2)).text, /Make it an ordinal/);
  await code.readAndClick(code.lens('Keep'));
  await code.lens('Keep').waitFor({ state: 'hidden' });
});

flow('an inline edit in an untitled document does not steer the running turn', async ({ code, model }) => {
  await model.push({ text: 'Never sent.', stall: true }, replace('written'));
  await code.reply('Take your time');
  await model.request(1);
  await code.command('File: New Untitled Text File');
  await code.editor.locator('.monaco-editor.focused').waitFor();
  await code.press('Control+i');
  await code.answer('Agent: Write at', 'Write a word');
  await code.shows('written');
  assert.doesNotMatch((await model.request(2)).text, /Take your time/);
  await code.lens('Keep').waitFor();
  await code.status.getByText('Stop agent').click();
  await code.view.getByText('Stopped').waitFor();
  await code.command('View: Revert and Close Editor');
});

flow('an inline edit streams and Esc stops it; a request is kept over a click elsewhere, and recalled', async ({ code, model }) => {
  await model.push({ ...replace('first "line"\n' + 'more\n'.repeat(8)), deltas: 10, cut: 8, stall: true });
  await code.open('stream.txt', 'one\ntwo\n');
  const typed = (text) => eventually(async () => assert.equal(await code.picker.locator('input:focus').inputValue({ timeout: 1000 }), text));
  await code.press('Shift+ArrowDown', 'Control+i');
  await code.picker.getByText('Agent: Edit stream.txt:1').waitFor();
  await code.keys.type('Write it out');
  await code.editor.click({ position: { x: 300, y: 300 } });
  await code.picker.waitFor({ state: 'hidden' });
  await code.press('Control+Home', 'Shift+ArrowDown', 'Control+i');
  await typed('Write it out');
  await code.press('Enter');
  await code.inset('Writing').getByText('+first "line"').waitFor();
  await code.screenshot('inline-streaming');
  await code.press('Escape');
  await code.view.getByText('Stopped').waitFor();
  await code.inset('Writing').waitFor({ state: 'hidden' });
  await code.shows('one\ntwo\n');
  await code.press('Control+i');
  await code.picker.getByText('Up recalls').waitFor();
  await code.press('ArrowUp');
  await typed('Write it out');
  await code.press('ArrowDown');
  await typed('');
  await code.press('Escape');
});
