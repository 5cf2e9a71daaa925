"""Error rates of a Hamming-coded 16-QAM OFDM link over a multipath channel with pilots."""

import numpy as np

FFT, PREFIX, SYMBOLS = 64, 16, 28
active = np.setdiff1d(np.arange(-27, 28), [0])
pilots = np.array([-27, -16, -5, 5, 16, 27])
carriers = active[~np.isin(active, pilots)]


def uniform(count, salt):
    """Evenly spread values between zero and one, from a quadratic congruence."""
    n = np.arange(count, dtype=np.int64) + salt
    return ((n * n * 48271 + n * 16807) % 999983 + 0.5) / 999983


parity = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1], [1, 1, 1]], np.uint8)
generator = np.hstack([np.eye(4, dtype=np.uint8), parity])
check = np.vstack([parity, np.identity(3, np.uint8)])
corrections = np.zeros((8, 7), np.uint8)
corrections[check @ [4, 2, 1], np.arange(7)] = 1

payload = (256 * uniform(SYMBOLS * carriers.size * 2 // 7, 11)).astype(np.uint8)
message = np.unpackbits(payload).reshape(-1, 4)
coded = (message @ generator % 2).T.ravel()
gray = np.array([-3, -1, 3, 1]) / np.sqrt(10)
constellation = np.add.outer(gray, 1j * gray).flatten()
shifts = np.arange(3, -1, -1)
labels = coded.reshape(-1, 4).dot(1 << shifts).reshape(SYMBOLS, -1)

grid = np.zeros((SYMBOLS, FFT), complex)
grid[:, carriers] = constellation[labels]
grid[:, pilots] = 1
blocks = np.fft.ifft(grid, norm="ortho")
signal = np.concatenate((blocks[:, -PREFIX:], blocks), 1).ravel()
power = np.abs(blocks) ** 2

taps = np.array([0.85, 0.38 - 0.22j, -0.12 + 0.2j, 0.09j])
faded = np.convolve(signal, taps)[: signal.size]
noise = np.sqrt(-np.log(uniform(signal.size, 5000)))
noise = noise * np.exp(2j * np.pi * uniform(2 * signal.size, 90000)[::2])
snr_db = np.arange(8, 24, 4)
received = faded + np.outer(10 ** (-snr_db / 20), noise)

# Fit a short impulse response to the pilots, then equalise each carrier.
spectrum = np.fft.fft(received.reshape(len(snr_db), SYMBOLS, -1)[..., PREFIX:], norm="ortho")
steering = np.exp(-2j * np.pi / FFT * np.outer(pilots, np.arange(taps.size)))
fitted = np.linalg.lstsq(steering, spectrum[..., pilots].mean(1).T, rcond=None)[0].T
equalised = spectrum[..., carriers] / np.fft.fft(fitted, FFT)[:, None, carriers]
decided = abs(equalised[..., None] - constellation).argmin(-1)
bits = (decided[..., None] >> shifts & 1).astype(np.uint8).reshape(len(snr_db), -1)
words = bits.reshape(len(snr_db), 7, -1).swapaxes(1, 2)
decoded = (words ^ corrections[(words @ check & 1) @ [4, 2, 1]])[..., :4]
recovered = np.packbits(decoded.reshape(len(snr_db), -1), axis=1)
error = equalised - constellation.take(labels)

print(
    {
        "snr_db": snr_db,
        "raw_ber": np.not_equal(bits, coded).mean(1),
        "decoded_ber": (decoded != message).mean((1, 2)),
        "byte_errors": np.count_nonzero(recovered ^ payload, axis=1),
        "evm": np.sqrt(np.mean((error * error.conj()).real, axis=(1, 2))),
        "channel_error": np.linalg.norm(fitted - taps, axis=1),
        "papr_db": np.percentile(10 * np.log10(power.max(1) / power.mean(1)), [50, 90]),
        "first_echo_phase": np.angle(fitted[:, 1], deg=True),
    }
)
