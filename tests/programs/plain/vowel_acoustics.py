"""Synthesise a sung vowel, then measure its pitch, formants and mel cepstrum."""

import numpy as np

RATE, FRAME, HOP = 8000, 512, 128
t = np.arange(RATE // 2) / RATE
f0 = 125 * 2 ** (0.3 / 12 * np.sin(2 * np.pi * 5 * t))
phase = 2 * np.pi * np.cumsum(f0) / RATE
harmonics = np.arange(1, 31)[:, None]
source = (np.sin(harmonics * phase) / harmonics).sum(0)

# An all-pole vocal tract, applied in the frequency domain.
poles = np.exp(np.pi * (-np.array([90, 110, 160]) + 2j * np.array([730, 1090, 2440])) / RATE)
tract = np.poly(np.concatenate((poles, poles.conj()))).real
voice = np.fft.irfft(np.fft.rfft(source, 8192) / np.fft.rfft(tract, 8192))[: t.size]
voice *= np.interp(t, [0, 0.05, 0.4, 0.5], [0, 1, 0.8, 0])
voice *= 0.9 / np.abs(voice).max()
pcm = np.round(voice * 32767).astype(np.int16)

audio = pcm / 32768
emphasised = np.append(audio[0], audio[1:] - 0.95 * audio[:-1])
index = np.arange(0, audio.size - FRAME + 1, HOP)[:, None] + np.arange(FRAME)
frames = audio[index] * np.hanning(FRAME)
power = np.abs(np.fft.rfft(frames, axis=1)) ** 2
freqs = np.fft.rfftfreq(FRAME, 1 / RATE)

# Pitch from the autocorrelation peak, refined with a parabola.
acf = np.fft.irfft(np.abs(np.fft.rfft(frames, 2 * FRAME)) ** 2)
lag = 40 + acf[:, 40:100].argmax(axis=1)
left, mid, right = np.take_along_axis(acf, lag[:, None] + [-1, 0, 1], axis=1).T
pitch = RATE / (lag + 0.5 * (left - right) / (left - 2 * mid + right))


def formants(segment, order=6):
    r = np.correlate(segment, segment, "full")[len(segment) - 1 :][: order + 1]
    k = np.arange(order)
    predictor = np.linalg.solve(r[np.abs(np.subtract.outer(k, k))], r[1:])
    roots = np.roots(np.r_[1, -predictor])
    return np.sort(np.angle(roots[roots.imag > 0.01])) * RATE / (2 * np.pi)


def mel_filters(count):
    mels = np.linspace(0, 2595 * np.log10(1 + RATE / 2 / 700), count + 2)
    edges = 700 * (10 ** (mels / 2595) - 1)
    rising = (freqs - edges[:-2, None]) / np.diff(edges)[:-1, None]
    falling = (edges[2:, None] - freqs) / np.diff(edges)[1:, None]
    return np.minimum(rising, falling).clip(min=0)


log_mel = np.log(np.maximum(power @ mel_filters(20).T, 1e-8))
dct = np.cos(np.pi / 20 * np.outer(np.arange(8), np.arange(20) + 0.5)) * np.sqrt(2 / 20)
cumulative = power.cumsum(1) / power.sum(1, keepdims=True)

results = {
    "pitch_quartiles": np.quantile(pitch, [0.25, 0.5, 0.75]),
    "vibrato_cents": 1200 * np.log2(pitch.max() / pitch.min()),
    "formants": formants(emphasised[1500:2012] * np.hamming(FRAME)),
    "mean_mfcc": (log_mel @ dct.T).mean(0),
    "centroid": np.mean(power @ freqs / power.sum(1)),
    "rolloff": freqs[(cumulative >= 0.85).argmax(1)].mean(),
    "level_dbfs": 10 * np.log10(np.mean(audio**2)),
    "zero_crossings": np.count_nonzero(np.diff(np.signbit(pcm))),
}
print(results)
