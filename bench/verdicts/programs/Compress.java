import java.io.ByteArrayOutputStream;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;

/** Compresses pages. Closing a stream does not end a Deflater that was handed to it. */
public class Compress {
    public static void main(String[] arguments) throws Exception {
        byte[] page = new byte[2000];
        for (int turn = 0; turn < 6000; turn++) {
            Deflater deflater = new Deflater(Deflater.BEST_SPEED);
            try (var stream = new DeflaterOutputStream(new ByteArrayOutputStream(), deflater)) {
                stream.write(page);
            }
            if (arguments.length > 0)
                deflater.end();
            Thread.sleep(3);
            if (turn == 2000)
                System.out.println("ready");
        }
    }
}
