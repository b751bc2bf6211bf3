"""Function words by language. Stores count on these lists, so a list never changes once it is released."""

STOP_WORDS = {
    "en": """
        a an the this that these those each every either neither some any no all both such another other
        few many much more most less least several
        i me my mine myself we us our ours ourselves you your yours yourself yourselves
        he him his himself she her hers herself it its itself they them their theirs themselves
        anybody anyone anything everybody everyone everything nobody none nothing somebody someone something
        who whom whose which what whatever whichever whoever when whenever where wherever whereby wherein why how
        about above across after against along amid among amongst around as at before behind below beneath beside
        besides between beyond by despite down during except for from in inside into near of off on onto out outside
        over per since through throughout till to toward towards under underneath unlike until up upon versus via
        with within without
        and but or nor so yet if unless because although though while whilst whereas whether than
        am is are was were be been being have has had having do does did doing
        can cannot could may might must ought shall should will would
        not also only just very too even ever never again then there here thus hence therefore however
        i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd he'll she'd she'll it'd it'll
        they're they've they'd they'll who'd who'll who've that'll there'd there'll could've should've would've
        isn't aren't wasn't weren't ain't haven't hasn't hadn't don't doesn't didn't
        can't couldn't mightn't mustn't needn't shan't shouldn't won't wouldn't
    """,
    "de": """
        der die das des dem den ein eine einer eines einem einen kein keine keiner keines keinem keinen
        dieser diese dieses diesem diesen jener jene jenes jeder jede jedes jedem jeden alle aller allen alles
        ich mich mir du dich dir er ihn ihm sie es wir uns ihr euch ihnen sich man
        mein meine meiner meinem meinen dein deine sein seine seiner seines seinem seinen ihre ihrer ihres ihrem ihren
        unser unsere euer eure wer wen wem was welcher welche welches dessen deren denen wo wie wann warum
        ab am an ans auf aus bei beim bis durch für gegen hinter im in ins mit nach neben ohne seit über um unter
        vom von vor während wegen zu zum zur zwischen
        und oder aber denn sondern doch dass weil wenn ob als obwohl damit sowie
        bin bist ist sind seid war waren gewesen sei wäre habe hast hat haben habt hatte hatten hätte
        werde wirst wird werden wurde wurden worden würde würden kann können konnte muss müssen soll sollen will wollen
        nicht auch nur noch schon sehr so da dann dort hier
    """,
    "es": """
        el la los las lo un una unos unas al del este esta estos estas esto ese esa esos esas eso aquel aquella
        cada todo toda todos todas otro otra otros otras algún alguna algunos algunas
        yo me mí tú te ti él ella ello le se nosotros nosotras nos vosotros os ellos ellas les usted ustedes
        mi mis tu tus su sus nuestro nuestra nuestros nuestras
        que qué quien quién quienes cual cuál cuales cuyo cuya donde dónde cuando cuándo como cómo
        a ante con contra de desde durante en entre hacia hasta para por según sin sobre tras
        y e o u ni pero sino porque aunque si pues mientras
        ser soy eres es somos son era eran fue fueron sido sea estar estoy está están estaba estaban
        haber he has ha hemos han había habían hay no sí ya muy más menos también tan aquí allí
    """,
    "fr": """
        le la les l un une des du de d au aux ce cet cette ces c chaque tout toute tous toutes quelque quelques
        je j me m moi tu te t toi il elle on lui se s soi nous vous ils elles eux y en ceci cela ça celui celle ceux
        mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs
        qui que qu quoi dont où quel quelle quels quelles lequel laquelle quand comment pourquoi
        à après avant avec chez contre dans depuis dès entre jusqu jusque par parmi pendant pour sans selon sous sur
        vers et ou mais donc ni car si comme lorsqu lorsque puisqu puisque parce quoiqu quoique
        être suis es est sommes êtes sont était étaient fut sera seront serait soit
        avoir ai as a avons avez ont avait avaient eu aura aurait ne n pas plus aussi très même ici là
    """,
    "it": """
        il lo la i gli le l un uno una questo questa questi queste quest quello quella quelli quelle quel quell ogni
        io mi me tu ti te lui lei egli esso essa si sé noi ci c voi vi loro essi esse ne li
        mio mia tuo tua suo sua suoi sue nostro nostra vostro vostra che chi cui quale quali dove quando come perché
        di d a ad da in con su per tra fra senza verso del dello della dei degli delle dell al allo alla ai agli alle
        all dal dallo dalla dai dagli dalle dall nel nello nella nei negli nelle nell sul sullo sulla sui sugli sulle
        sull e ed o ma però se né mentre essere sono sei è siamo siete era erano fu furono sia sarà
        avere ho hai ha abbiamo avete hanno aveva avevano non più anche molto già qui
    """,
    "nl": """
        de het een deze die dit dat elk elke ieder alle geen ik me mij jij je jou u hij hem zij ze haar wij we ons
        jullie hen hun zich men mijn jouw uw zijn onze wie wat welk welke waar wanneer hoe waarom
        aan achter bij door in met na naar naast om onder op over per sinds te tegen tijdens tot tussen uit van voor
        zonder en of maar want dus omdat als dan toen terwijl hoewel
        ben bent is was waren geweest heb hebt heeft hebben had hadden word wordt worden werd werden
        zal zullen zou zouden kan kunnen kon moet moeten niet ook nog al er hier daar zo
    """,
    "pt": """
        o a os as um uma uns umas este esta estes estas isto esse essa esses essas isso aquele aquela aquilo cada
        todo toda todos todas eu me mim tu te ti ele ela lhe se si nós nos vós vos eles elas lhes você vocês
        meu minha teu tua seu sua seus suas nosso nossa que quem qual quais cujo onde quando como
        ao aos à às de do da dos das em no na nas num numa por pelo pela pelos pelas para com sem sob sobre entre
        até após desde contra e ou mas nem porque pois embora
        ser sou é somos são era eram foi foram sido estar está estão estava ter tem têm tinha há não mais muito também
        já
    """,
    "ru": """
        я меня мне мной ты тебя тебе он его ему им нём она её ее ей ней оно мы нас нам вы вас вам они их ими них него
        себя себе свой своя своё свои своей своих мой наш ваш этот эта это эти этого этой этом этих тот та то те того
        том весь вся всё все всех кто что который которая которое которые которых где когда как почему
        без в во для до за из к ко между на над о об от перед по под после при про с со у через
        и а но или либо если чтобы потому хотя чем быть был была было были будет будут есть
        не ни бы ли же уже ещё еще только также тоже очень так там здесь
    """,
    "zh": """
        的 地 得 之 了 着 过 所 等 吗 呢 吧 啊 呀 嘛 我 你 您 他 她 它 我们 你们 他们 她们 它们 自己 其
        这 那 此 该 这个 那个 这些 那些 这样 那样 这里 那里 每 各 某 一个 一些 谁 什么 哪 哪里 怎么 为什么
        在 于 从 自 到 至 向 往 对 对于 关于 把 被 将 给 为 为了 以 由 由于 比 按照 通过
        和 与 及 以及 跟 或 或者 而 而且 并 并且 但 但是 可是 然而 因 因为 所以 因此 如果 虽然 则
        是 有 会 能 可以 要 不 没 没有 也 都 就 还 又 才 很 更 最 已 已经
    """,
}
