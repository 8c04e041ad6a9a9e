// The report and the comparison page, as Chromium shows them.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { pathToFileURL } = require('node:url')
const { chromium } = require('playwright-core')
const { run, scratch, sockbot } = require('./support')

const HOSTILE = '</script></svg><img src=x onerror=alert(1)>"\'|=&amp;'
const UNBROKEN = 'w'.repeat(150)
const DESKTOP = { viewport: { width: 1280, height: 900 } }
const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true }

// Later bots record longer times, so that no two seconds have the same figures.
const SCRIPT = `
return function(bot)
  bot:join()
  bot:count([[${HOSTILE}]])
  bot:check("${UNBROKEN}", bot.id ~= 1)
  while true do
    bot:record("buy", bot.vars.slowness * bot.id * (1 + math.random()) / 100)
    bot:record([[${HOSTILE}]], 0.005)
    bot:record("${UNBROKEN}", 0.005)
    bot:gauge("queue", bot.id)
    bot:gauge([[${HOSTILE}]], 1)
    bot:sleep(0.05)
  end
end`

// In seconds. Each stage has some to spare, since a busy machine skips samples. The last second is a partial one.
const RISE = 8
const END = 14.3

const SCENARIO = `
protocol = "minecraft@1.12"
stages = [{ bots = 16, over = "${RISE}s", name = "rise" }, { bots = 16, over = "${Math.round((END - RISE) * 1000)}ms", name = "peak" }]
thresholds = ["buy.p95 < 100ms", "gauges.queue.max <= 20"]
[[behaviours]]
script = "shop.lua"`

/** The figure of a text such as `12.5 ms`, with a time in milliseconds. */
const figure = text => parseFloat(text) * (text.endsWith(' s') ? 1000 : 1)

/** Texts have three significant digits. */
function assertShows (text, value) {
  assert.ok(Math.abs(figure(text) - value) <= value * 0.006, `${text} is shown for ${value}`)
}

const count = buckets => buckets.reduce((sum, [, count]) => sum + count, 0)

/** In milliseconds, of a histogram in the summary. */
function percentile (buckets, percent) {
  let left = Math.ceil(percent / 100 * count(buckets))
  return buckets.toSorted((a, b) => a[0] - b[0]).find(([, count]) => (left -= count) <= 0)[0] / 1000
}

/** The summary's points that a chart has, each with the second of the run at which it ends. */
function moments (summary) {
  const points = Object.entries(summary.timeline.points)
  const all = points.map(([key, at]) => ({ second: key - points[0][0] + 1, at }))
  return all.filter(({ second }) => second <= END)
}

const axisEnd = summary => moments(summary).at(-1).second

/** Those in which something was bought. The last is left out, since a chart adds the end of the run to it. */
const purchases = summary => moments(summary).slice(0, -1).filter(({ at }) => at.timings.buy?.length)

/** The last `count` of some moments. */
function last (count, some) {
  assert.ok(some.length >= count, `the run has ${some.length} of the ${count} seconds that are needed`)
  return some.slice(-count)
}

const chart = (page, caption) => page.locator('figure.over-time', { hasText: caption }).locator('.plot')

/** Moves the mouse, or taps, at a share of a chart's width, and reads what is shown. */
async function point (plot, share, how = 'hover') {
  const { width } = await plot.boundingBox()
  await plot[how]({ position: { x: Math.min(width * share, width - 1), y: 60 } })
  return readTip(plot)
}

async function readTip (plot) {
  const rows = await plot.locator('.tip .row').evaluateAll(rows => rows.map(row => [...row.children].slice(1).map(it => it.textContent)))
  return { heading: await plot.locator('.tip b').textContent(), ...Object.fromEntries(rows) }
}

async function assertFits (page) {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width)
}

test('pages in a browser', async t => {
  const folder = scratch(t)
  const file = name => path.join(folder, name)
  fs.writeFileSync(file('shop.lua'), SCRIPT)
  fs.writeFileSync(file('shop.toml'), SCENARIO)
  const measure = async (name, slowness) => {
    const target = await sockbot(t, 'serve', '-p', 'minecraft@1.12', '--listen', 0).match(/(127\.0\.0\.1:\d+)/)
    const flags = ['--set', `slowness=${slowness}`, '--warm-up', '1s', '--label', HOSTILE, '--report', file(`${name}.html`)]
    const { code, stdout, stderr, ...summary } = await run(t, file('shop.toml'), '-t', target, ...flags)
    assert.equal(code, 1, stdout + stderr)
    fs.writeFileSync(file(`${name}.json`), JSON.stringify(summary))
    return summary
  }
  const [base, summary] = await Promise.all([measure('base', 1), measure('new', 3)])

  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync']
  })
  t.after(() => browser.close())

  /** Whatever `look` does, the page must ask for nothing, and log nothing. */
  const inPage = (title, name, options, look) => t.test(title, async () => {
    const page = await browser.newPage({ ...options, offline: true })
    const url = pathToFileURL(file(name)).href
    const seen = []
    page.on('request', request => seen.push(request.url()))
    page.on('console', message => seen.push(message.text()))
    page.on('pageerror', error => seen.push(error.message))
    page.on('dialog', dialog => seen.push(dialog.message()) && dialog.dismiss())
    await page.goto(url)
    await look(page)
    assert.equal(await page.locator('img').count(), 0)
    assert.equal(await page.locator('script').count(), 1)
    await assertFits(page)
    assert.deepEqual(seen, [url])
    await page.close()
  })

  await inPage('the verdict comes first, and logging in last', 'new.html', DESKTOP, async page => {
    assert.equal(await page.locator('h1').textContent(), 'Failed')
    assert.deepEqual(await page.locator('.reasons li').allTextContents(), summary.problems.map(it => it.replaceAll('`', '')))
    assert.equal(await page.locator('.label').textContent(), HOSTILE)
    const headings = ['Timings', 'Load', 'Gauges', 'Against bots online', 'Traffic', 'Totals', 'Logging in']
    assert.deepEqual(await page.locator('h2').allTextContents(), headings)
    const names = await page.locator('table').nth(1).locator('td:first-child').allTextContents()
    assert.deepEqual(names.slice(0, 3), [HOSTILE, 'buy', UNBROKEN])
    assert.ok(!names.includes('join'))
  })

  await inPage("the values under the pointer are the summary's", 'new.html', DESKTOP, async page => {
    const [rising] = last(1, purchases(summary).filter(({ second }) => second > 1 && second < RISE))
    const [atPeak] = last(1, purchases(summary).filter(({ second }) => second > RISE))
    const heading = second => `${second} s · ${second <= RISE ? 'rise' : 'peak'}`
    for (const { second, at } of [rising, atPeak]) {
      const share = second / axisEnd(summary)
      const latency = await point(chart(page, 'buy latency'), share)
      assert.equal(latency.heading, heading(second))
      for (const [name, percent] of [['p50', 50], ['p95', 95], ['p99', 99], ['max', 100]]) {
        assertShows(latency[name], percentile(at.timings.buy, percent))
      }
      assertShows((await point(chart(page, 'buy a second'), share)).ok, count(at.timings.buy) / at.span_s)
      assertShows((await point(chart(page, /^queue/), share)).avg, at.gauges.queue.avg)
      const bots = await point(chart(page, /^Bots online/), share)
      assert.deepEqual([bots.online, bots.planned], [String(at.online), String(16 * Math.min(second / RISE, 1))])
    }
    assert.match((await point(chart(page, /^Bots online/), 0)).heading, /^1 s · .* · warm-up$/)
    await page.mouse.move(0, 0)
    assert.equal(await page.locator('.tip').count(), 0)

    const plot = chart(page, 'buy latency')
    await plot.press('ArrowLeft')
    await plot.press('ArrowLeft')
    const [before] = last(1, purchases(summary).filter(({ second }) => second < atPeak.second))
    assert.equal((await readTip(plot)).heading, heading(before.second))
  })

  await inPage("a threshold's line is at its limit on the scale", 'new.html', DESKTOP, async page => {
    const plot = chart(page, /^queue/)
    const height = locator => locator.evaluate(it => it.getBoundingClientRect().y + it.getBoundingClientRect().height / 2)
    const [limit, tick] = [plot.locator('line.limit'), plot.locator('text.y', { hasText: /^20$/ })]
    assert.ok(Math.abs(await height(limit) - await height(tick)) < 2)
  })

  await inPage('a finger gets the same values, and they stay on the screen', 'new.html', PHONE, async page => {
    const plot = chart(page, 'buy latency')
    const all = purchases(summary)
    for (const { second, at } of [all[0], all[all.length >> 1], all.at(-1)]) {
      assertShows((await point(plot, second / axisEnd(summary), 'tap')).p95, percentile(at.timings.buy, 95))
      const { x, width } = await plot.locator('.tip').boundingBox()
      assert.ok(x >= 0 && x + width <= 375, `${x} + ${width}`)
    }
  })

  await inPage('without JavaScript the charts are there, in legible type', 'new.html', { ...PHONE, javaScriptEnabled: false }, async page => {
    const plot = chart(page, 'buy latency')
    assert.ok((await plot.locator('path[data-name=p95]').boundingBox()).width > 100)
    assert.ok((await plot.locator('text.y').first().boundingBox()).height >= 11)
  })

  const compared = await sockbot(t, 'compare', file('base.json'), file('new.json'), '--report', file('both.html')).finished
  // A busy machine may leave too little to call the slowdown a regression.
  assert.ok([0, 1].includes(compared.code), compared.stderr)
  for (const [screen, options, how] of [['desktop', DESKTOP, 'hover'], ['phone', PHONE, 'tap']]) {
    await inPage(`the comparison has both runs on a chart, on a ${screen}`, 'both.html', options, async page => {
      assert.ok((await page.locator('main').textContent()).includes(HOSTILE))
      const inBase = second => purchases(base).find(it => it.second === second)?.at
      const [{ second, at }] = last(1, purchases(summary).filter(({ second }) => inBase(second)))
      const shown = await point(chart(page, 'buy latency'), second / Math.max(axisEnd(base), axisEnd(summary)), how)
      assertShows(shown['base p95'], percentile(inBase(second).timings.buy, 95))
      assertShows(shown['new p95'], percentile(at.timings.buy, 95))
    })
  }
})
