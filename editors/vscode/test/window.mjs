import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { eventually, write } from './stage.mjs';

/** A VS Code window, worked by keyboard and mouse. */
export class Window {
  static async open(stage, folder, query = `folder=${folder}`) {
    const window = Object.assign(new Window(), { stage, folder, page: await stage.context.newPage() });
    await window.page.goto(`${stage.url}?${query}`);
    return window;
  }

  get keys() { return this.page.keyboard; }
  get view() { return this.page.frameLocator('iframe.webview[src*="extensionId=agentls"]').frameLocator('#active-frame'); }
  get status() { return this.page.locator('[id="agentls.agentls.agentls.status"]'); }
  get editor() { return this.page.locator('.editor-group-container.active .editor-instance'); }
  get picker() { return this.page.locator('.quick-input-widget'); }
  get toasts() { return this.page.locator('.notifications-toasts'); }

  write(name, content) { write(join(this.folder, name), content); }
  read(name, encoding = 'utf8') { return readFileSync(join(this.folder, name), encoding); }
  saved(name, content, encoding) { return eventually(() => assert.equal(this.read(name, encoding), content)); }
  button(name) { return this.view.getByRole('button', { name, exact: true }); }
  lens(title) { return this.editor.locator('.codelens-decoration a:visible', { hasText: new RegExp(`^\\s*${title}$`) }); }
  tab(name) { return this.page.locator('.tabs-container .tab', { hasText: name }); }

  inset(label) { return this.editor.locator('.review-widget:visible', { hasText: label }); }

  /** Clicks as a person does, who reads first. A button that has only just appeared takes no click. */
  async readAndClick(locator) {
    await eventually(async () => {
      await locator.waitFor();
      const read = await locator.elementHandle();
      await this.page.waitForTimeout(600);
      assert.ok(await read.isVisible(), 'the button was drawn again');
    });
    await locator.click();
  }

  async reload() {
    const servers = this.stage.serverProcesses();
    await Promise.all([this.page.waitForEvent('load'), this.command('Developer: Reload Window')]);
    await eventually(() => assert.ok(this.stage.serverProcesses().some((id) => !servers.includes(id))));
    await this.status.waitFor();
  }

  /** Waits until the editor shows this text. */
  shows(text) {
    return eventually(async () => {
      const lines = await this.editor.locator('.view-lines > .view-line:not(.review-widget *)').evaluateAll((all) =>
        all.sort((a, b) => a.offsetTop - b.offsetTop).map((line) => line.textContent));
      assert.equal(lines.join('\n').replaceAll('\u00a0', ' '), text);
    });
  }

  async quickOpen(text, label) {
    await eventually(async () => { // a view that is still loading drops keys
      await this.keys.press('F1');
      await this.picker.locator('input:focus').fill(text, { timeout: 2000 });
      await this.picker.locator('.monaco-list-row .label-name').getByText(label, { exact: true }).first().click({ timeout: 5000 });
    });
  }

  command(title) { return this.quickOpen(`>${title}`, title); }

  async open(name, content) {
    if (content !== undefined) this.write(name, content);
    await this.quickOpen(join(this.folder, name), basename(name));
    await this.page.locator('.tab.active', { hasText: basename(name) }).waitFor();
    await this.editor.locator('.monaco-editor.focused').waitFor();
  }

  async press(...keys) {
    for (const key of keys) await this.keys.press(key);
  }

  /** Answers the input box that has this title. */
  async answer(title, text) {
    await this.picker.getByText(title).first().waitFor();
    await this.picker.locator('input:focus').fill(text);
    await this.keys.press('Enter');
  }

  async ask(prompt) {
    await this.command('Agent: Ask…');
    await this.answer('Agent: Ask', prompt);
  }

  async reply(prompt) {
    await this.view.locator('textarea').fill(prompt);
    await this.keys.press('Enter');
  }

  /** Waits for the turn that ends with this answer. */
  async finished(answer) {
    await this.view.locator('.prose', { hasText: answer }).waitFor();
    await this.view.locator('.working').waitFor({ state: 'hidden' });
  }

  async restartServer() {
    const before = this.stage.serverProcesses();
    await this.command('Agent: Restart Server');
    await eventually(() => assert.ok(this.stage.serverProcesses().some((id) => !before.includes(id))));
  }

  async codeAction(title) {
    const action = this.page.locator('.action-widget .monaco-list-row', { hasText: title }).first();
    await eventually(async () => {
      await this.keys.press('Control+.');
      await action.waitFor({ timeout: 3000 });
    });
    await eventually(async () => {
      if (!(await action.getAttribute('class')).includes('focused')) await this.keys.press('ArrowDown');
      assert.match(await action.getAttribute('class'), /focused/);
    });
    await this.keys.press('Enter');
  }

  /** Keeps a picture if VSCODE_SCREENSHOTS names a folder. */
  async screenshot(name) {
    if (!process.env.VSCODE_SCREENSHOTS) return;
    await this.page.waitForTimeout(700); // for animations
    await this.page.screenshot({ path: join(process.env.VSCODE_SCREENSHOTS, `${name}.png`) });
  }
}
