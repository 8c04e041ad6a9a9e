// Shows a chart's values under the pointer, a finger or the arrow keys. The page is whole without it.
// It works nothing out: the values come as text with each line, and are only ever set as text.

const LENGTH = 1000

function add (parent, tag, className, text = '') {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }))
}

function nearest (items, x) {
  return items.reduce((best, item) => Math.abs(item.x - x) < Math.abs(best.x - x) ? item : best)
}

function readMoments (plot) {
  return plot.dataset.at.split('|').map(pair => pair.split('=')).map(([x, label]) => ({ x: Number(x), label }))
}

function readLines (plot) {
  return [...plot.querySelectorAll('path[data-values]')].map(path => {
    const values = path.dataset.values.split('|')
    const places = [...path.getAttribute('d').matchAll(/(\d+),(\d+)/g)]
    return {
      name: path.dataset.name,
      colour: path.parentNode.classList[0],
      isDrawn: !path.parentNode.classList.contains('hidden'),
      points: places.map(([, x, y], index) => ({ x: Number(x), y: Number(y), value: values[index] }))
    }
  })
}

function clear () {
  for (const mark of document.querySelectorAll('.cursor, .spot, .tip')) mark.remove()
}

function show (plot, moments, moment) {
  clear()
  const percent = place => `${place * 100 / LENGTH}%`
  // The same moment is marked in every chart over time.
  const marked = plot.closest('.over-time') ? document.querySelectorAll('.over-time .plot') : [plot]
  for (const other of marked) add(other, 'div', 'cursor').style.left = percent(moment.x)

  const tip = add(plot, 'div', 'tip')
  tip.role = 'status'
  const bands = [...plot.querySelectorAll('.band')].filter(band => {
    const [from, to] = band.dataset.span.split(' ').map(Number)
    return from < moment.x && moment.x <= to
  })
  add(tip, 'b', '', [moment.label, ...bands.map(band => band.dataset.name)].filter(Boolean).join(' · '))
  for (const line of readLines(plot)) {
    // Two runs' points need not coincide, so one that is close by is shown with its own moment.
    const point = nearest(line.points, moment.x)
    if (Math.abs(point.x - moment.x) > Number(plot.dataset.reach)) continue
    const row = add(tip, 'div', 'row')
    add(row, 'i', line.colour)
    const where = point.x === moment.x ? '' : ` at ${nearest(moments, point.x).label}`
    add(row, 'span', '', line.name + where)
    add(row, 'output', '', point.value)
    if (line.isDrawn) {
      Object.assign(add(plot, 'div', `spot ${line.colour}`).style, { left: percent(point.x), top: percent(point.y) })
    }
  }
  // It stands beside the cursor, as far as the screen lets it.
  const at = moment.x * plot.clientWidth / LENGTH
  const wanted = moment.x > LENGTH / 2 ? at - tip.offsetWidth - 12 : at + 12
  tip.style.left = `${Math.max(-48, Math.min(wanted, plot.clientWidth + 12 - tip.offsetWidth))}px`
}

for (const plot of document.querySelectorAll('.plot')) {
  const moments = readMoments(plot)
  let current = moments[0]
  const follow = event => {
    const box = plot.getBoundingClientRect()
    current = nearest(moments, (event.clientX - box.left) * LENGTH / box.width)
    show(plot, moments, current)
  }
  plot.tabIndex = 0
  plot.addEventListener('pointerdown', follow)
  plot.addEventListener('pointermove', follow)
  // A finger hides what is under it, so its values stay until the next touch.
  plot.addEventListener('pointerleave', event => event.pointerType === 'touch' || clear())
  plot.addEventListener('pointercancel', clear)
  plot.addEventListener('keydown', event => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key]
    if (!step) return clear()
    event.preventDefault()
    if (plot.querySelector('.tip')) current = moments[moments.indexOf(current) + step] ?? current
    show(plot, moments, current)
  })
}

document.addEventListener('pointerdown', event => event.target.closest('.plot') || clear())
