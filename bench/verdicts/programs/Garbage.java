/** Makes 100 MB of garbage a second, and keeps only the latest replies. */
public class Garbage {
    public static void main(String[] arguments) throws Exception {
        byte[][] replies = new byte[1000][];
        for (int turn = 0; turn < 3000; turn++) {
            for (int i = 0; i < 100; i++)
                replies[(turn * 100 + i) % replies.length] = new byte[10_000];
            Thread.sleep(10);
            if (turn == 900)
                System.out.println("ready");
        }
    }
}
