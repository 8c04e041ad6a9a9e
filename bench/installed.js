// Installs the third-party packages of tests/interop, and exports the `require` that finds them.
const { execFileSync } = require('node:child_process')
const { createRequire } = require('node:module')
const path = require('node:path')

const folder = path.join(__dirname, '../tests/interop')
execFileSync('npm', ['install', '--silent', '--no-package-lock', '--ignore-scripts'], { cwd: folder, stdio: 'inherit' })

module.exports = createRequire(path.join(folder, 'package.json'))
