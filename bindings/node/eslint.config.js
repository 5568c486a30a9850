import js from '@eslint/js';
import typescript from 'typescript-eslint';

const globals = ['AbortController', 'AbortSignal', 'Buffer', 'URL', 'console', 'gc', 'performance', 'process'];

const inBrowsers = ['Blob', 'WebSocket', 'atob', 'clearTimeout', 'createImageBitmap', 'document', 'location', 'navigator', 'setTimeout', 'window'];
const readonly = (names) => Object.fromEntries(names.map((name) => [name, 'readonly']));

export default [
  { ignores: ['dist', 'native'] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { languageOptions: { globals: readonly(globals) } },
  { files: ['pages/*.js'], languageOptions: { sourceType: 'script', globals: readonly(inBrowsers) } },
];
